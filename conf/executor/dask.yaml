kind: dask
address: ???  # of a running scheduler: tls://HOST:PORT, or tcp://127.0.0.1:PORT
tls: {ca_file: null, cert: null, key: null}  # null takes them from Dask's own configuration
allow_unauthenticated: false  # tcp:// beyond loopback
