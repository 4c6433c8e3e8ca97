"""Starts Hermes cold, with Roost's changes."""

import roost_patches
from acp_adapter import entry

roost_patches.apply()
entry.main([])
