"""The compiled modules _core_baseline and _core_v3: one stub for each file in cpp/bindings."""

from .auc import *
from .core import *
from .linear import *
from .multivar import *
from .pairs import *
from .resample import *
from .spike import *
from .stability import *
from .subset import *
