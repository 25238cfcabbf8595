"""Radial basis function networks, after de Lacerda, de Carvalho and Ludermir.

Section and equation numbers in this package are those of their "Evolutionary Optimization of RBF Networks".
"""
