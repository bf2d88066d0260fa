pcf: {kind: pcf, form: paper, weight_das: false, gamma: 1}
