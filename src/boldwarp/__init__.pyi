from .errors import InputError as InputError
from .registration.align import align_srvf as align_srvf
from .dataset import Dataset as Dataset
from .io.store import load as load
from .results import Result as Result
