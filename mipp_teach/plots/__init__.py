"""Pictures. Each function takes `ax=` and returns the axes."""

from .checks import *
from .choices import *
from .data import *
from .embeddings import *
from .findings import *
from .forecasts import *
from .groups import *
from .layers import *
from .maps import *
from .network import *
from .studies import *
from .style import *
from .surveys import *
from .uncertainty import *
