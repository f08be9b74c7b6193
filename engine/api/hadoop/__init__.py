"""The methods that name a Hadoop format by its Java class. Only text files and SequenceFiles are supported."""
