from typing import *  # noqa: F403
