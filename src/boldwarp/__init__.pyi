from .dataset import Dataset as Dataset
from .errors import InputError as InputError
from .io.store import load as load
from .registration.align import align_srvf as align_srvf
from .results import Result as Result
