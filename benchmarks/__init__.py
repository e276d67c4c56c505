"""Speed and scale, beside other libraries. docs/performance.md has the method."""

import os

# Taken before flixlab loads: the OpenMP settings that it makes for itself would slow the peers.
USERS_ENVIRONMENT = dict(os.environ)
