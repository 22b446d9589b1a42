"""Puts faults into sites, and judges what a crawl or a watch then reports."""
