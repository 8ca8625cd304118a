"""The compiled modules _core_baseline and _core_v3: one stub for each file in cpp/bindings."""

from .core import *
from .linear import *
from .multivar import *
from .resample import *
