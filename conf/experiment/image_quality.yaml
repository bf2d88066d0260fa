# @package _global_
# C, CNR and gCNR of every frame of an image file, or of a folder of them.
module: simfw_experiments.image_quality
images: ???  # PNG, TIFF, JPEG, .npy, DICOM or UFF
location: null  # the image's name in a UFF file
values: null  # must be stated: envelope, power, db, grey, or unknown for gCNR alone
dynamic_range_db: null  # with grey: the decibels from black to white
levels: null  # with grey: [black, white], if they are not the ends of the file's range
units: px  # of the regions; m needs a calibrated file
regions:
  inside: ???  # such as {kind: disc, x: 120, z: 200, radius: 30}
  outside: ???
confidence: 0.95  # null leaves the intervals out
gcnr_bins: null  # the estimator based on ranks
reference:  # measures the images again, with their histograms matched to this one's
  image: null
  location: null
  values: null  # null takes values, dynamic_range_db and levels from the images
  dynamic_range_db: null
  levels: null
  where: outside  # the pixels that the match is fitted on: outside, regions or image
show_whole_dicom: false  # scanners draw the patient's name into the pixels
