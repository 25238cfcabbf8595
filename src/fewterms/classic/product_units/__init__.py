"""Product-unit networks, after Martínez-Estudillo, Martínez-Estudillo, Hervás-Martínez and García-Pedrajas (2006).

Section and equation numbers in this package are those of their "Evolutionary product unit based neural networks for
regression".
"""
