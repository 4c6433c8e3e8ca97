"""Starts Hermes cold, with Roost's changes."""

from acp_adapter import entry

import roost_patches

roost_patches.apply()
entry.main([])
