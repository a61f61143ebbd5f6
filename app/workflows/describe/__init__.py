"""Says what an object is: its class, its name and a sentence."""
