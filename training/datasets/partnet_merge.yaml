# Our merge of PartNet's deepest labels (Mo et al. 2019) into parts that classes share, in the manner of
# C-PartNet but not its table. Each class names the shared part of its labels 1, 2, 3 and so on.
# Every part of an unseen class occurs in a seen one.
Bag: bag_body handle shoulder_strap
Bed: >-
  pillow mattress horizontal_surface horizontal_bar stretcher leg base horizontal_bar vertical_panel
  vertical_bar post headboard vertical_bar rung
Bottle: container closure lid handle neck mouth container handle
Bowl: container contents foot
Chair: >-
  headrest connector vertical_bar horizontal_bar back_surface connector back_support vertical_bar
  horizontal_bar back_frame sofa_arm arm_bar arm_post writing_table arm_frame connector wheel caster_stem leg
  central_support knob lever foot runner stretcher rocker leg foot pedestal central_support seat_support
  seat_frame seat_bar seat_bar seat_surface footrest_base seat_support seat_surface
Clock: frame dial foot base foot base clock_case pendulum chain clock_top
Dishwasher: frame door handle foot base base
Display: screen central_support base
Door: frame handle handle door
Earphone: connector earpiece ear_pad wire headband ear_pad earpiece connector wire
Faucet: switch hose tube horizontal_support vertical_support base tube switch horizontal_support vertical_support base
Hat: crown brim button brim crown
Keyboard: keyboard_frame key
Knife: guard handle butt blade guard handle butt bolster blade
Lamp: >-
  lamp_arm shade bulb lamp_body chain base wire chain shade bulb base wire pole lamp_body lamp_arm
  vertical_panel connector lamp_arm lamp_arm shade bulb finial shade_holder base leg lamp_body lamp_arm
  lamp_arm shade base pole base lamp_arm lamp_arm shade lantern_frame lantern_frame lantern_frame bulb
  shade_holder
Laptop: screen keyboard_frame
Microwave: frame door handle tray foot
Mug: container handle contents
Refrigerator: frame door handle shelf foot base
Scissors: blade handle
StorageFurniture: >-
  horizontal_surface shelf vertical_bar back_panel top_panel vertical_panel horizontal_bar front_panel
  bottom_panel divider drawer_back drawer_bottom drawer_side drawer_front handle bottom_panel base foot wheel
  caster_stem hinge handle door
Table: >-
  net horizontal_surface stretcher leg ball horizontal_surface horizontal_bar leg horizontal_surface leg
  connector bench glass horizontal_bar horizontal_surface dropleaf horizontal_bar leg central_support
  connector stretcher leg runner stretcher foot wheel caster_stem connector back_panel stretcher leg
  vertical_panel shelf handle door drawer_back drawer_bottom drawer_side drawer_front handle tray front_panel
  foot bottom_panel wheel caster_stem divider pedestal connector central_support
TrashCan: container container neck vertical_bar horizontal_bar base frame foot hinge lid
Vase: lid container foot plant contents
