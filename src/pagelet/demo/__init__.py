"""Larkspur Motors, an invented used-car site to try pagelet on."""

from pagelet.demo.site import DemoSite
from pagelet.demo.stock import Car, Turnover

__all__ = ["Car", "DemoSite", "Turnover"]
