cf: {kind: cf, form: paper, weight_das: false}
