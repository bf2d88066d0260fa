dmas: {kind: dmas, carrier: estimated}
