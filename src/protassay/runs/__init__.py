"""One evaluation: its examples, its predictions, their scores, and the folder that keeps them."""
