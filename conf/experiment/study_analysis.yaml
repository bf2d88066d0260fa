# @package _global_
# The statistics of a perceptual study, and the realism predictor.
module: simfw_experiments.study_analysis
answers: ???  # the study's file, or a CSV
images: null  # for the predictor, beside a CSV: the folder that the study was made from
unfinished: exclude  # or keep_finished_parts
exclude: []  # participants, such as [P001]
alpha: 0.05
favourite: null  # the method that was expected to win, if named before the study; null tests the best one
realism:  # null leaves the predictor out
  features: paper  # or select, or a list such as [gist,lbp]
  boosting: {trees: 50, learning_rate: 0.1, depth: 2, smallest_leaf: 3}
  seed: 0  # of the features
