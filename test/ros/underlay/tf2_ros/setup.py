from setuptools import setup

setup(name="tf2_ros", py_modules=["tf2_ros"])
