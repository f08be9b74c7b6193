"""The stages that prepare features."""
