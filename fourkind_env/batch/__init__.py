"""Many tables in play at once, and the Agents that sit at them."""
