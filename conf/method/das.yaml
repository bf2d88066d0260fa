das: {kind: das}
