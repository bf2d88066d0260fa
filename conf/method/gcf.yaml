gcf: {kind: gcf, form: paper, weight_das: false, m0: 4}
