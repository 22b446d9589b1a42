"""Separates a page's content from the site's template (Hedley, Younas, James and Sanderson, 2004)."""

from pagelet.content_extraction.extractor import Content, ContentExtractor, Method, whole_text
from pagelet.content_extraction.text_similarity import terms

__all__ = ["Content", "ContentExtractor", "Method", "terms", "whole_text"]
