"""Where to bolt an arm for table tennis, and how it should wait."""
