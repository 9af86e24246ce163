"""Pictures. Each function takes `ax=` and returns the axes."""

from .checks import *
from .choices import *
from .data import *
from .embeddings import *
from .groups import *
from .maps import *
from .studies import *
from .style import *
from .uncertainty import *
