dmas: {kind: dmas, carrier: estimated, edges: null}
