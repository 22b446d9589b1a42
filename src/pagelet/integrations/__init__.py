"""Wrappers inside other tools: Scrapy, HTTP clients and Dask."""
