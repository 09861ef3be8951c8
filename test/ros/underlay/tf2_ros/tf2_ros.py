"""Stands in for the broadcaster of tf2_ros, which has no wheel. It sends real TFMessages."""

from tf2_msgs.msg import TFMessage


class TransformBroadcaster:
    def __init__(self, node):
        self.pub_tf = node.create_publisher(TFMessage, "/tf", 100)

    def sendTransform(self, transforms):
        self.pub_tf.publish(TFMessage(transforms=transforms))
