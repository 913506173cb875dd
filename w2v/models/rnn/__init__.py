"""The recurrent language model of Mikolov, Yih and Zweig (2013)."""
