# Where each real mug's handle shows, by scan file and row: `hidden`, or the centroid of its
# points in the scan's frame, in metres. Model-labelled: points outside a cone fitted to the wall
# were drawn from above and from the side, and a vision-language model judged whether they are a
# handle. No dcc_perception output was used.
lab_samples/1: hidden
lab_samples/2: [0.023, -0.005, 0.865]
lab_samples/6: [0.059, 0.025, 0.83]
lab_samples/14: [-0.085, -0.145, 0.757]
lab_samples/27: [0.034, -0.039, 0.369]
lab_samples/28: [0.113, -0.137, 0.446]
lab_samples/29: [0.021, -0.079, 0.39]
lab_samples/30: [0.02, -0.068, 0.438]
lab_samples/31: [0.018, -0.034, 0.311]
lab_samples/32: [0.436, -0.059, 0.051]
lab_samples/33: [0.39, -0.013, 0.132]
lab_samples/41: [-0.002, 0.012, 0.822]
nocs_real/3: [0.275, -0.057, 0.972]
nocs_real/5: [0.287, 0.027, 1.115]
nocs_real/10: [-0.203, 0.082, 0.948]
nocs_real/13: [0.35, -0.058, 1.209]
pcl_vfh_ikea/14: [0.067, 0.186, 1.016]
pcl_vfh_ikea/15: [-0.002, 0.199, 0.972]
pcl_vfh_ikea/16: [0.068, 0.161, 1.125]
pcl_vfh_ikea/17: hidden
pcl_vfh_ikea/18: [-0.002, 0.198, 0.972]
pcl_vfh_ikea/19: [0.067, 0.163, 1.124]
pcl_vfh_ikea/20: hidden
pcl_vfh_ikea/21: [0.027, 0.198, 0.978]
pcl_vfh_ikea/22: [0.073, 0.18, 1.045]
pcl_vfh_ikea/23: [0.074, 0.176, 1.065]
pcl_vfh_ikea/24: hidden
pcl_vfh_ikea/25: [0.003, 0.198, 0.97]
pcl_vfh_ikea/26: [0.061, 0.078, 0.999]
pcl_vfh_ikea/27: [0.082, 0.049, 1.078]
pcl_vfh_ikea/28: [0.079, 0.062, 1.031]
pcl_vfh_ikea/29: [0.013, 0.079, 0.973]
pcl_vfh_ikea/30: [0.066, 0.029, 1.119]
pcl_vfh_ikea/31: [-0.002, 0.076, 0.97]
pcl_vfh_ikea/32: hidden
pcl_vfh_ikea/33: [0.085, 0.048, 1.051]
pcl_vfh_ikea/34: [0.031, 0.078, 0.976]
pcl_vfh_ikea/35: [0.075, 0.041, 1.102]
pcl_vfh_ikea/36: hidden
uw_objects/14: [-0.064, 0.676, -0.003]
uw_objects/15: [0.042, 0.663, -0.026]
lab_permissive/0: [-0.028, 0.164, 0.642]
lab_permissive/1: [0.12, 0.074, 0.76]
mosd/1: hidden
mosd/2: hidden
mosd/10: hidden
mosd/11: hidden
mosd/14: hidden
mosd/18: hidden
mosd/20: hidden
mosd/22: hidden
mosd/23: [-0.107, 0.044, 0.909]
mosd/25: hidden
mosd/34: [-0.173, 0.016, 0.795]
mosd/39: [0.072, 0.09, 0.772]
mosd/42: [-0.188, -0.045, 0.891]
mosd/45: [-0.094, 0.145, 0.693]
tum_rgbd/1: [0.333, 0.195, 1.134]
tum_rgbd/7: [0.242, 0.223, 1.18]
