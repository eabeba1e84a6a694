---
access_point_state: present
