"""Running experiments: their settings, the channel-data store, executors and the run folder."""
