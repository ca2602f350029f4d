"""Schedules work onto GPUs and other accelerators.

Embed:    Cluster, Placer, GangPlacer, Scheduler, StageScheduler, Probe
Write:    Policy, Filter, Order, check_policy
Measure:  pack, simulate
"""

# flake8: noqa: F401,F403

from ._amounts import *
from ._core import Candidate as Candidate
from ._core import Census as Census
from ._core import Cluster as Cluster
from ._core import ClusterView as ClusterView
from ._core import DeviceChoice as DeviceChoice
from ._core import GangPlacer as GangPlacer
from ._core import Placer as Placer
from ._core import Probe as Probe
from ._core import Scheduler as Scheduler
from ._core import StageScheduler as StageScheduler
from ._core import __version__ as __version__
from ._core import assign_ranks as assign_ranks
from ._core import check_policy as check_policy
from ._core import fill_in as fill_in
from ._core import horovod_environments as horovod_environments
from ._core import ranks_of_hosts as ranks_of_hosts
from ._core import shrink as shrink
from ._core import torchrun_environments as torchrun_environments
from ._decisions import *
from ._errors import *
from ._gangs import *
from ._inventory import *
from ._jobs import *
from ._measure import *
from ._nodes import *
from ._options import *
from ._placements import *
from ._policies import *
from ._requests import *
from ._results import *
from ._stage_decisions import *
from ._stages import *
from ._tables import *


def _adopt_names() -> None:
    """Tracebacks, help and pickles then show the public names, which later releases keep."""
    for name, value in globals().items():
        if isinstance(value, type) and not name.startswith("_"):
            value.__module__ = __name__


_adopt_names()
