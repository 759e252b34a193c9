"""Adapters. Each module needs its framework: install shadow-gate[langchain] or shadow-gate[crewai]."""
