"""Larkspur Motors, an invented used-car site to try pagelet on."""

from pagelet.demo.inventory import Car, Turnover
from pagelet.demo.site import DemoSite

__all__ = ["Car", "DemoSite", "Turnover"]
