compounding: {kind: compounding, looks: 3, fraction: 0.5}
