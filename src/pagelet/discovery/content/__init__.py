"""Templates, and the text that they surround (Hedley, Younas, James and Sanderson, 2004)."""

from pagelet.discovery.content.reader import Content, ContentReader, Method, whole_text
from pagelet.discovery.content.similarity import terms

__all__ = ["Content", "ContentReader", "Method", "terms", "whole_text"]
