s_das: {kind: s_das}
