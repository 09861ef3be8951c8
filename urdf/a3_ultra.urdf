<?xml version="1.0"?>
<!--
  AgiBot A3 Ultra (T3D0), written from the figures that its maker has published. Not an official file.

  Leg joints and IMU frames: AgibotTech/A3_Ultra_usd at fa04cc3, raise_a3_ultra_t3d0 (MulanPSL-2.0).
  Further digits of the leg joints, and velocity limits: AgibotTech/A3-A3U-robot-model at 589f508
    (MulanPSL-2.0), as extracted in dosigner/agibot-a3-ultra-skills at cc7707a.
  Masses, inertias, waist, head and arm joints, joint damping and friction, sole frames:
    AgibotTech/sonic_for_a3 at 11a6eca, a3u_t3d0.xml (MulanPSL-2.0). Fingers are lumped into the wrists.
  Extent of the soles: AgibotTech/sonic_for_a3 at 190dcd5, a3_089_rigid_foot.urdf (MulanPSL-2.0).

  The shapes and the names left_sole and right_sole are ours. Only the feet have collision shapes:
  a box over the maker's contact spheres, without the one at the upturned tip of the toe.
-->
<robot name="a3_ultra">
  <material name="shell"><color rgba="0.85 0.86 0.88 1"/></material>
  <material name="dark"><color rgba="0.2 0.22 0.25 1"/></material>

  <link name="pelvis_link">
    <inertial>
      <origin xyz="-0.000916094 0.00093115 -0.126755"/>
      <mass value="4.88725"/>
      <inertia ixx="0.0232717" ixy="1.23304e-05" ixz="4.38083e-05" iyy="0.0179157" iyz="-0.000562505" izz="0.0144905"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.13" rpy="0 0 0"/>
      <geometry><box size="0.15 0.2 0.2"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="left_hip_pitch_joint" type="revolute">
    <parent link="pelvis_link"/>
    <child link="left_hip_pitch_Link"/>
    <origin xyz="0 0.122982963 -0.178753186" rpy="-0.261799388 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.51327412" upper="2.93215314" effort="220" velocity="12.042772"/>
    <dynamics damping="1.0" friction="1.1971"/>
  </joint>
  <link name="left_hip_pitch_Link">
    <inertial>
      <origin xyz="0.00711378 0.00508134 -0.0361325"/>
      <mass value="1.9371"/>
      <inertia ixx="0.00375866" ixy="-8.41001e-05" ixz="9.08601e-05" iyy="0.00289188" iyz="0.000474899" izz="0.00245992"/>
    </inertial>
  </link>

  <joint name="left_hip_roll_joint" type="revolute">
    <parent link="left_hip_pitch_Link"/>
    <child link="left_hip_roll_Link"/>
    <origin xyz="0 0.0113162873 -0.0422329592" rpy="0.261799388 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.523598776" upper="1.48352986" effort="220" velocity="12.042772"/>
    <dynamics damping="1.0" friction="1.1971"/>
  </joint>
  <link name="left_hip_roll_Link">
    <inertial>
      <origin xyz="-0.0039087 -0.0002776 -0.0319937"/>
      <mass value="0.838376"/>
      <inertia ixx="0.00206269" ixy="7.4908e-06" ixz="-2.51801e-05" iyy="0.00282978" iyz="-6.705e-05" izz="0.00254548"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.07"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="left_hip_yaw_joint" type="revolute">
    <parent link="left_hip_roll_Link"/>
    <child link="left_hip_yaw_Link"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.72271363" upper="2.72271363" effort="220" velocity="12.042772"/>
    <dynamics damping="1.0" friction="1.1971"/>
  </joint>
  <link name="left_hip_yaw_Link">
    <inertial>
      <origin xyz="0.00550427 -0.00070281 -0.180837"/>
      <mass value="2.8504"/>
      <inertia ixx="0.0310991" ixy="1.266e-06" ixz="0.00167883" iyy="0.0310707" iyz="-0.00043525" izz="0.006295"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.185" rpy="0 0 0"/>
      <geometry><cylinder radius="0.06" length="0.3"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="left_knee_joint" type="revolute">
    <parent link="left_hip_yaw_Link"/>
    <child link="left_knee_Link"/>
    <origin xyz="0 0 -0.37" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.122173048" upper="2.53072742" effort="320" velocity="14.660766"/>
    <dynamics damping="2.0" friction="2.4276"/>
  </joint>
  <link name="left_knee_Link">
    <inertial>
      <origin xyz="0.00232523 -0.00081952 -0.116431"/>
      <mass value="5.37309"/>
      <inertia ixx="0.0936305" ixy="-0.00012892" ixz="-0.00264404" iyy="0.0954168" iyz="0.000616716" izz="0.00838827"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.06"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21" rpy="0 0 0"/>
      <geometry><cylinder radius="0.045" length="0.36"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="left_ankle_pitch_joint" type="revolute">
    <parent link="left_knee_Link"/>
    <child link="left_ankle_pitch_Link"/>
    <origin xyz="0 0 -0.415" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.907571211" upper="0.523598776" effort="118.2" velocity="10.8"/>
    <dynamics damping="2.0" friction="1.4"/>
  </joint>
  <link name="left_ankle_pitch_Link">
    <inertial>
      <origin xyz="0.00253567 -0.00150001 0.00014135"/>
      <mass value="0.127758"/>
      <inertia ixx="1.628e-05" ixy="0" ixz="5e-08" iyy="3.55e-05" iyz="0" izz="4.431e-05"/>
    </inertial>
  </link>

  <joint name="left_ankle_roll_joint" type="revolute">
    <parent link="left_ankle_pitch_Link"/>
    <child link="left_ankle_roll_Link"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.34906585" upper="0.34906585" effort="54.75" velocity="19.37"/>
    <dynamics damping="2.0" friction="0.778"/>
  </joint>
  <link name="left_ankle_roll_Link">
    <inertial>
      <origin xyz="0.0282846 -0.00151669 -0.0492679"/>
      <mass value="0.747056"/>
      <inertia ixx="0.000717439" ixy="-1.28e-06" ixz="0.000261007" iyy="0.00367379" iyz="2.4e-07" izz="0.00379107"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.04"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0.0437 0 -0.052" rpy="0 0 0"/>
      <geometry><box size="0.2732 0.1052 0.03"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.0305 0 -0.052"/>
      <geometry><box size="0.229 0.1052 0.03"/></geometry>
    </collision>
  </link>

  <joint name="right_hip_pitch_joint" type="revolute">
    <parent link="pelvis_link"/>
    <child link="right_hip_pitch_Link"/>
    <origin xyz="0 -0.122982963 -0.178753186" rpy="0.261799388 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.51327412" upper="2.93215314" effort="220" velocity="12.042772"/>
    <dynamics damping="1.0" friction="1.1971"/>
  </joint>
  <link name="right_hip_pitch_Link">
    <inertial>
      <origin xyz="0.00718637 -0.00469441 -0.0359151"/>
      <mass value="1.93953"/>
      <inertia ixx="0.00378247" ixy="8.42698e-05" ixz="9.03801e-05" iyy="0.00289856" iyz="-0.000495211" izz="0.00247996"/>
    </inertial>
  </link>

  <joint name="right_hip_roll_joint" type="revolute">
    <parent link="right_hip_pitch_Link"/>
    <child link="right_hip_roll_Link"/>
    <origin xyz="-0.00109999057 -0.0113162873 -0.0422329592" rpy="-0.261799388 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-1.48352986" upper="0.523598776" effort="220" velocity="12.042772"/>
    <dynamics damping="1.0" friction="1.1971"/>
  </joint>
  <link name="right_hip_roll_Link">
    <inertial>
      <origin xyz="-0.00244781 0.0002798 -0.0321423"/>
      <mass value="0.851372"/>
      <inertia ixx="0.00208935" ixy="-8.8095e-06" ixz="-3.42596e-05" iyy="0.00287147" iyz="6.70598e-05" izz="0.00257268"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.07"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="right_hip_yaw_joint" type="revolute">
    <parent link="right_hip_roll_Link"/>
    <child link="right_hip_yaw_Link"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.72271363" upper="2.72271363" effort="220" velocity="12.042772"/>
    <dynamics damping="1.0" friction="1.1971"/>
  </joint>
  <link name="right_hip_yaw_Link">
    <inertial>
      <origin xyz="0.00666995 0.00071337 -0.180718"/>
      <mass value="2.84868"/>
      <inertia ixx="0.0310019" ixy="-1.07238e-05" ixz="0.00172348" iyy="0.0309715" iyz="0.000450879" izz="0.0062877"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.185" rpy="0 0 0"/>
      <geometry><cylinder radius="0.06" length="0.3"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="right_knee_joint" type="revolute">
    <parent link="right_hip_yaw_Link"/>
    <child link="right_knee_Link"/>
    <origin xyz="0 0 -0.37" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.122173048" upper="2.53072742" effort="320" velocity="14.660766"/>
    <dynamics damping="2.0" friction="2.4276"/>
  </joint>
  <link name="right_knee_Link">
    <inertial>
      <origin xyz="0.00367243 0.00090455 -0.11646"/>
      <mass value="5.37091"/>
      <inertia ixx="0.0940187" ixy="0.000110368" ixz="-0.0027383" iyy="0.0958017" iyz="-0.000596051" izz="0.00837271"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.06"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21" rpy="0 0 0"/>
      <geometry><cylinder radius="0.045" length="0.36"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="right_ankle_pitch_joint" type="revolute">
    <parent link="right_knee_Link"/>
    <child link="right_ankle_pitch_Link"/>
    <origin xyz="0 0 -0.415" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.907571211" upper="0.523598776" effort="118.2" velocity="10.8"/>
    <dynamics damping="2.0" friction="1.4"/>
  </joint>
  <link name="right_ankle_pitch_Link">
    <inertial>
      <origin xyz="0.00366571 0.00149999 0.00014153"/>
      <mass value="0.127758"/>
      <inertia ixx="1.628e-05" ixy="0" ixz="5e-08" iyy="3.55e-05" iyz="0" izz="4.431e-05"/>
    </inertial>
  </link>

  <joint name="right_ankle_roll_joint" type="revolute">
    <parent link="right_ankle_pitch_Link"/>
    <child link="right_ankle_roll_Link"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.34906585" upper="0.34906585" effort="54.75" velocity="19.37"/>
    <dynamics damping="2.0" friction="0.778"/>
  </joint>
  <link name="right_ankle_roll_Link">
    <inertial>
      <origin xyz="0.0294182 0.00148331 -0.0492658"/>
      <mass value="0.747056"/>
      <inertia ixx="0.0007174" ixy="-1.28e-06" ixz="0.00026079" iyy="0.00367379" iyz="2.4e-07" izz="0.00379111"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.04"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0.0437 0 -0.052" rpy="0 0 0"/>
      <geometry><box size="0.2732 0.1052 0.03"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0.0305 0 -0.052"/>
      <geometry><box size="0.229 0.1052 0.03"/></geometry>
    </collision>
  </link>

  <joint name="waist_yaw_joint" type="revolute">
    <parent link="pelvis_link"/>
    <child link="waist_yaw_Link"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.61799388" upper="2.61799388" effort="220" velocity="12.042772"/>
    <dynamics damping="1.0" friction="1.1971"/>
  </joint>
  <link name="waist_yaw_Link">
    <inertial>
      <origin xyz="0.0018168 -0.00204337 -0.0228619"/>
      <mass value="0.258774"/>
      <inertia ixx="0.00018523" ixy="6.69e-06" ixz="1.05299e-05" iyy="0.00023124" iyz="2.29e-06" izz="0.00036018"/>
    </inertial>
  </link>

  <joint name="waist_roll_joint" type="revolute">
    <parent link="waist_yaw_Link"/>
    <child link="waist_roll_Link"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.34906585" upper="0.34906585" effort="46" velocity="22.7"/>
    <dynamics damping="0.5" friction="0.69223"/>
  </joint>
  <link name="waist_roll_Link">
    <inertial>
      <origin xyz="-0.02 0 0.0024982"/>
      <mass value="0.188669"/>
      <inertia ixx="2.952e-05" ixy="0" ixz="0" iyy="2.953e-05" iyz="0" izz="4.8e-05"/>
    </inertial>
  </link>

  <joint name="waist_pitch_joint" type="revolute">
    <parent link="waist_roll_Link"/>
    <child link="torso_Link"/>
    <origin xyz="-0.02 0 0.005" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.488692191" upper="0.41887902" effort="118" velocity="9.24785"/>
    <dynamics damping="0.8" friction="1.7"/>
  </joint>
  <link name="torso_Link">
    <inertial>
      <origin xyz="0.0186543 -0.000463014 0.198752"/>
      <mass value="18.114"/>
      <inertia ixx="0.233792" ixy="-0.00163397" ixz="0.00440074" iyy="0.191866" iyz="-0.000411871" izz="0.135308"/>
    </inertial>
    <visual>
      <origin xyz="0.02 0 0.18" rpy="0 0 0"/>
      <geometry><box size="0.2 0.27 0.33"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="head_yaw_joint" type="revolute">
    <parent link="torso_Link"/>
    <child link="head_yaw_Link"/>
    <origin xyz="0.0303 0 0.28896" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.04719755" upper="1.04719755" effort="6" velocity="12.77581"/>
    <dynamics damping="1.0" friction="0.1"/>
  </joint>
  <link name="head_yaw_Link">
    <inertial>
      <origin xyz="0.0103529 4.71e-06 0.142272"/>
      <mass value="0.8"/>
      <inertia ixx="0.00123714" ixy="4e-08" ixz="-2.45496e-05" iyy="0.00128889" iyz="6e-08" izz="0.00088936"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.11" rpy="0 0 0"/>
      <geometry><cylinder radius="0.04" length="0.12"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="ultra_head_pitch_joint" type="revolute">
    <parent link="head_yaw_Link"/>
    <child link="ultra_head_pitch_Link"/>
    <origin xyz="0 0 0.23063" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.436332313" upper="0.261799388" effort="6" velocity="12.77581"/>
    <dynamics damping="1.0" friction="0.1"/>
  </joint>
  <link name="ultra_head_pitch_Link">
    <inertial>
      <origin xyz="0.0354018 3.601e-05 0.038582"/>
      <mass value="1.672"/>
      <inertia ixx="0.00677916" ixy="5.5806e-06" ixz="0.00104251" iyy="0.00810214" iyz="6.8693e-06" izz="0.00718215"/>
    </inertial>
    <visual>
      <origin xyz="0.02 0 0.04" rpy="0 0 0"/>
      <geometry><sphere radius="0.1"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="left_shoulder_pitch_joint" type="revolute">
    <parent link="torso_Link"/>
    <child link="left_shoulder_pitch_Link"/>
    <origin xyz="0.0303 0.148225 0.283818" rpy="0.0872664626 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.87979327" upper="2.87979327" effort="60" velocity="13.613568"/>
    <dynamics damping="1.5" friction="0.6293"/>
  </joint>
  <link name="left_shoulder_pitch_Link">
    <inertial>
      <origin xyz="0.00096906 0.0547743 0.00016529"/>
      <mass value="1.01945"/>
      <inertia ixx="0.00117939" ixy="9.14e-06" ixz="-1.69e-06" iyy="0.00095676" iyz="1.27e-06" izz="0.000989151"/>
    </inertial>
  </link>

  <joint name="left_shoulder_roll_joint" type="revolute">
    <parent link="left_shoulder_pitch_Link"/>
    <child link="left_shoulder_roll_Link"/>
    <origin xyz="0 0.059 0" rpy="-0.0872664626 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-0.0872664626" upper="2.61799388" effort="60" velocity="13.613568"/>
    <dynamics damping="1.5" friction="0.6293"/>
  </joint>
  <link name="left_shoulder_roll_Link">
    <inertial>
      <origin xyz="5.07e-06 0.00923692 -0.0865874"/>
      <mass value="0.890486"/>
      <inertia ixx="0.0022639" ixy="1.00197e-05" ixz="-5.81004e-05" iyy="0.0025451" iyz="7.578e-05" izz="0.00114759"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14" rpy="0 0 0"/>
      <geometry><cylinder radius="0.04" length="0.24"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="left_shoulder_yaw_joint" type="revolute">
    <parent link="left_shoulder_roll_Link"/>
    <child link="left_shoulder_yaw_Link"/>
    <origin xyz="0 0.01 -0.1475" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.7925268" upper="2.7925268" effort="24" velocity="15.707963"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="left_shoulder_yaw_Link">
    <inertial>
      <origin xyz="0.00426502 -0.00144977 -0.0890828"/>
      <mass value="0.999559"/>
      <inertia ixx="0.00324123" ixy="6.8099e-06" ixz="0.0002366" iyy="0.00330866" iyz="-5.96801e-05" izz="0.00087315"/>
    </inertial>
  </link>

  <joint name="left_elbow_joint" type="revolute">
    <parent link="left_shoulder_yaw_Link"/>
    <child link="left_elbow_Link"/>
    <origin xyz="0.01 0 -0.1325" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.959931089" upper="1.74532925" effort="24" velocity="15.707963"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="left_elbow_Link">
    <inertial>
      <origin xyz="0.0776011 -0.00121006 -0.0104096"/>
      <mass value="0.712044"/>
      <inertia ixx="0.00054361" ixy="-6.35302e-05" ixz="7.8098e-06" iyy="0.00116393" iyz="3.7301e-06" izz="0.00124094"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.042"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0.12 0 -0.01" rpy="0 1.57079633 0"/>
      <geometry><cylinder radius="0.033" length="0.22"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="left_wrist_roll_joint" type="revolute">
    <parent link="left_elbow_Link"/>
    <child link="left_wrist_roll_Link"/>
    <origin xyz="0.129 0 -0.01" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.7925268" upper="2.7925268" effort="24" velocity="15.707963"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="left_wrist_roll_Link">
    <inertial>
      <origin xyz="0.0209014 -0.00032839 1.007e-05"/>
      <mass value="0.19186"/>
      <inertia ixx="0.00015782" ixy="5.9896e-06" ixz="-5e-08" iyy="0.00015659" iyz="-7e-08" izz="0.00019562"/>
    </inertial>
  </link>

  <joint name="left_wrist_pitch_joint" type="revolute">
    <parent link="left_wrist_roll_Link"/>
    <child link="left_wrist_pitch_Link"/>
    <origin xyz="0.06 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6231562" upper="1.6231562" effort="6" velocity="12.77581"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="left_wrist_pitch_Link">
    <inertial>
      <origin xyz="0.022825 -0.00080274 -0.0007711"/>
      <mass value="0.567464"/>
      <inertia ixx="0.00023414" ixy="-9.9598e-06" ixz="9.8402e-06" iyy="0.00051554" iyz="3.3e-07" izz="0.00051439"/>
    </inertial>
  </link>

  <joint name="left_wrist_yaw_joint" type="revolute">
    <parent link="left_wrist_pitch_Link"/>
    <child link="left_wrist_yaw_Link"/>
    <origin xyz="0.046 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.6231562" upper="1.6231562" effort="6" velocity="12.77581"/>
    <dynamics damping="1.0" friction="0.1"/>
  </joint>
  <link name="left_wrist_yaw_Link">
    <inertial>
      <origin xyz="0.0602681 0.0240053 0.0276937"/>
      <mass value="0.783773"/>
      <inertia ixx="0.0029184" ixy="0.000747926" ixz="0.00112183" iyy="0.00540545" iyz="0.000280728" izz="0.00480425"/>
    </inertial>
    <visual>
      <origin xyz="0.07 0 0" rpy="0 0 0"/>
      <geometry><box size="0.14 0.03 0.08"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="right_shoulder_pitch_joint" type="revolute">
    <parent link="torso_Link"/>
    <child link="right_shoulder_pitch_Link"/>
    <origin xyz="0.0303 -0.148225 0.283818" rpy="-0.0872664626 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.87979327" upper="2.87979327" effort="60" velocity="13.613568"/>
    <dynamics damping="1.5" friction="0.6293"/>
  </joint>
  <link name="right_shoulder_pitch_Link">
    <inertial>
      <origin xyz="0.00097159 -0.0547742 0.00018343"/>
      <mass value="1.01942"/>
      <inertia ixx="0.00117933" ixy="-9.1598e-06" ixz="-1.2599e-06" iyy="0.0009566" iyz="-3.2e-07" izz="0.00098901"/>
    </inertial>
  </link>

  <joint name="right_shoulder_roll_joint" type="revolute">
    <parent link="right_shoulder_pitch_Link"/>
    <child link="right_shoulder_roll_Link"/>
    <origin xyz="0 -0.059 0" rpy="0.0872664626 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.61799388" upper="0.0872664626" effort="60" velocity="13.613568"/>
    <dynamics damping="1.5" friction="0.6293"/>
  </joint>
  <link name="right_shoulder_roll_Link">
    <inertial>
      <origin xyz="0.00014979 -0.00929496 -0.0864344"/>
      <mass value="0.890169"/>
      <inertia ixx="0.00225928" ixy="-7.0902e-06" ixz="-5.62002e-05" iyy="0.00254105" iyz="-7.46601e-05" izz="0.00114848"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.14" rpy="0 0 0"/>
      <geometry><cylinder radius="0.04" length="0.24"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="right_shoulder_yaw_joint" type="revolute">
    <parent link="right_shoulder_roll_Link"/>
    <child link="right_shoulder_yaw_Link"/>
    <origin xyz="0 -0.01 -0.1475" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.7925268" upper="2.7925268" effort="24" velocity="15.707963"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="right_shoulder_yaw_Link">
    <inertial>
      <origin xyz="0.00413428 0.00146128 -0.0895327"/>
      <mass value="0.998599"/>
      <inertia ixx="0.00325711" ixy="-4.7e-06" ixz="0.00023406" iyy="0.00332422" iyz="6.2141e-05" izz="0.00087263"/>
    </inertial>
  </link>

  <joint name="right_elbow_joint" type="revolute">
    <parent link="right_shoulder_yaw_Link"/>
    <child link="right_elbow_Link"/>
    <origin xyz="0.01 0 -0.1325" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.959931089" upper="1.74532925" effort="24" velocity="15.707963"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="right_elbow_Link">
    <inertial>
      <origin xyz="0.0776546 0.00122539 -0.0103208"/>
      <mass value="0.711878"/>
      <inertia ixx="0.0005446" ixy="6.26202e-05" ixz="1.25096e-05" iyy="0.00116013" iyz="-5.1799e-06" izz="0.00123572"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0"/>
      <geometry><sphere radius="0.042"/></geometry>
      <material name="dark"/>
    </visual>
    <visual>
      <origin xyz="0.12 0 -0.01" rpy="0 1.57079633 0"/>
      <geometry><cylinder radius="0.033" length="0.22"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <joint name="right_wrist_roll_joint" type="revolute">
    <parent link="right_elbow_Link"/>
    <child link="right_wrist_roll_Link"/>
    <origin xyz="0.129 0 -0.01" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.7925268" upper="2.7925268" effort="24" velocity="15.707963"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="right_wrist_roll_Link">
    <inertial>
      <origin xyz="0.0209014 0.00032839 -1.007e-05"/>
      <mass value="0.19186"/>
      <inertia ixx="0.00015782" ixy="-5.9896e-06" ixz="5e-08" iyy="0.00015659" iyz="-7e-08" izz="0.00019562"/>
    </inertial>
  </link>

  <joint name="right_wrist_pitch_joint" type="revolute">
    <parent link="right_wrist_roll_Link"/>
    <child link="right_wrist_pitch_Link"/>
    <origin xyz="0.06 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6231562" upper="1.6231562" effort="6" velocity="12.77581"/>
    <dynamics damping="1.0" friction="0.41197"/>
  </joint>
  <link name="right_wrist_pitch_Link">
    <inertial>
      <origin xyz="0.022825 0.00080274 0.0007711"/>
      <mass value="0.567464"/>
      <inertia ixx="0.00023414" ixy="9.9598e-06" ixz="-9.8402e-06" iyy="0.00051554" iyz="3.3e-07" izz="0.00051439"/>
    </inertial>
  </link>

  <joint name="right_wrist_yaw_joint" type="revolute">
    <parent link="right_wrist_pitch_Link"/>
    <child link="right_wrist_yaw_Link"/>
    <origin xyz="0.046 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.6231562" upper="1.6231562" effort="6" velocity="12.77581"/>
    <dynamics damping="1.0" friction="0.1"/>
  </joint>
  <link name="right_wrist_yaw_Link">
    <inertial>
      <origin xyz="0.0556629 0.0149712 0.0293749"/>
      <mass value="0.782705"/>
      <inertia ixx="0.00271439" ixy="7.18053e-05" ixz="0.00104187" iyy="0.00532995" iyz="0.000354735" izz="0.00490546"/>
    </inertial>
    <visual>
      <origin xyz="0.07 0 0" rpy="0 0 0"/>
      <geometry><box size="0.14 0.03 0.08"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <joint name="imu_in_pelvis_joint" type="fixed">
    <parent link="pelvis_link"/>
    <child link="imu_in_pelvis_Link"/>
    <origin xyz="0.00437 0 -0.21165" rpy="0 0 0"/>
  </joint>
  <link name="imu_in_pelvis_Link"/>

  <joint name="imu_in_torso_joint" type="fixed">
    <parent link="torso_Link"/>
    <child link="imu_in_torso_Link"/>
    <origin xyz="0 0 0.11185" rpy="0 0 0"/>
  </joint>
  <link name="imu_in_torso_Link"/>

  <joint name="left_sole_joint" type="fixed">
    <parent link="left_ankle_roll_Link"/>
    <child link="left_sole"/>
    <origin xyz="0.04 0 -0.067" rpy="0 0 0"/>
  </joint>
  <link name="left_sole"/>

  <joint name="right_sole_joint" type="fixed">
    <parent link="right_ankle_roll_Link"/>
    <child link="right_sole"/>
    <origin xyz="0.04 0 -0.067" rpy="0 0 0"/>
  </joint>
  <link name="right_sole"/>
</robot>
