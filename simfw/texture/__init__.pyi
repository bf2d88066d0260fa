from .exemplars import cut_exemplar as cut_exemplar
from .features.feature_set import FeatureSet as FeatureSet
from .synthesis import synthesize as synthesize
from .synthesis.optim import Optim as Optim
from .synthesis.param import Param as Param
from .synthesis.patch import Patch as Patch
from .synthesis.pixel import Pixel as Pixel
