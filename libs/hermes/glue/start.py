"""Starts Hermes cold, with Roost's changes."""

import roost_main
import roost_patches

roost_patches.apply()
roost_main.run()
