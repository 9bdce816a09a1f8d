"""Generated scenes and the training of both learned methods. Inference imports none of it."""
