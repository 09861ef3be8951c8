"""The node beside a robot's own odometry."""

from bench import DEFAULTS, Driver
from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage
from walker import walk


def test_no_transform_is_sent_while_another_node_gives_the_base_a_parent(bench):
    theirs = TransformStamped(child_frame_id=DEFAULTS.base_frame)
    theirs.header.frame_id = DEFAULTS.odom_frame
    arm = TransformStamped(child_frame_id="arm")
    arm.header.frame_id = DEFAULTS.base_frame
    publisher, sent = bench.node.create_publisher(TFMessage, "/tf", 10), [arm, theirs]
    bench.node.create_timer(0.05, lambda: publisher.publish(TFMessage(transforms=sent)))
    node = bench.start_node(method="lowest_foot", publish_base_footprint=True)
    tf = bench.record(TFMessage, "/tf", publishers=2)
    driver, samples = Driver(bench), list(walk(12.0, imu_rate=200).samples())

    def our_children():
        return {each.child_frame_id for message in tf for each in message.transforms if each.header.stamp.sec}

    assert len(driver.walk(samples[:600])) > 90
    bench.report_saying("'pelvis_link' already has the TF parent 'odom'", "sends no transform")
    driver.play(samples[600:900])
    bench.wait_for(our_children)
    assert our_children() == {"base_footprint"}

    sent.remove(theirs)
    bench.report(lambda report: "TF parent" not in report.message)
    driver.play(samples[900:1500])
    bench.wait_for(lambda: "pelvis_link" in our_children())
    assert "TF parent" not in bench.report().message and node.log.count("TF parent") == 1
