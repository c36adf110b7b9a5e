"""A scene as a picture. It takes no input and sees no hidden card."""
