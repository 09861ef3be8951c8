"""The suite `outputs`: the accuracy of the fast output, and of the pose in the map."""
