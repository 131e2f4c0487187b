"""`hf:REPOSITORY`: a frozen Hugging Face audio encoder with a linear probe."""
