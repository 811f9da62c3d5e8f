"""The embedded model: its file, the llama.cpp engine that runs it, and the way to that."""
