from .app import create_app as create_app
from .batches import Batches as Batches
from .batches import open_batches as open_batches
from .credentials import reissue_secret as reissue_secret
from .server import serve as serve
from .study import Study as Study
from .study import init_study as init_study
from .study import load_study as load_study
