kind: uff
path: null
url: null  # fetched once, if there is no path
sha256: null
location: null  # the file's only channel data
center_frequency: null  # the file's
